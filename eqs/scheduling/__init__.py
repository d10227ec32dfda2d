"""Queued requests, served within a budget."""
