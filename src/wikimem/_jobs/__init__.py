"""The jobs that commands do. Each returns a change set or a result."""
