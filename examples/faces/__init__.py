"""A face detector, as a Viola-Jones cascade and as a SCATAT one. docs/scatat.md explains it."""
