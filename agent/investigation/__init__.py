"""`keelwatch report`: one HTML file on what happened."""
