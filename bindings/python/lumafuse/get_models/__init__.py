"""Gets the runtime and the models for faces and people. It needs nothing to be installed."""
