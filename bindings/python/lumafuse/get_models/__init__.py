"""Gets the engine and the models for faces and people. It needs only Python's own library."""
