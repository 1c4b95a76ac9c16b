"""The pipeline, publication and public pages."""
