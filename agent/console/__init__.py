"""`keelwatch console`: a live page for the bridge. It is an ordinary MQTT client."""
