"""Plain objects to calls: by their source's declaration, or in a user's own wrapper."""
