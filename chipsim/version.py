"""The version of chipsim."""

VERSION = "0.1.0"
