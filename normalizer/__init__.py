"""Count every LLM token once."""
