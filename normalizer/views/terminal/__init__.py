"""The `llm-usage` command."""
