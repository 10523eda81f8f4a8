"""Making and serving gRPC calls."""
