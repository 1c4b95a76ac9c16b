"""Image archives and the runner of methods. Imports no Django."""
