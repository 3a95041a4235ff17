"""Unseen scenarios, run through the engine as the daemon would."""
