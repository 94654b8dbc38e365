"""Descriptions of boards, networks and tasks: reading them and checking them."""
