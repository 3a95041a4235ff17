"""`keelwatch fleet`: the shore service and its page. It is an ordinary MQTT client."""
