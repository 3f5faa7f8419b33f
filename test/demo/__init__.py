"""Shows the extension at work, on servers that last only as long as the demo."""
