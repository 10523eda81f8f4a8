"""NATS JetStream, the only store: its streams, records and consumers, and backups of it."""
