"""The `solver` surveys the `routes`, spreads a `wave` of backups, and may end on `policies`."""
