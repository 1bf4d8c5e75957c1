"""The agent loop, which lets a model drive a browser session. No model SDK is imported until it is used."""
