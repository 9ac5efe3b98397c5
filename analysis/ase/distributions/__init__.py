"""Compiled distributions that the tests and the estimates share."""
