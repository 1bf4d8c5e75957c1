"""One agent loop on the gated browser, and the models that drive it. No SDK is imported until a model is used."""
