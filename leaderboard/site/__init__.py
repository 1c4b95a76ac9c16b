"""Settings, URLs and Celery: what wires the apps into one site."""
