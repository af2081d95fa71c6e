"""OAuth 2.1 for clients that a person connects. A grant is a limited key."""
