"""The OpenAI-compatible endpoint that methods see: checked, metered, recorded and replayed."""
