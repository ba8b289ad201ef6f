"""Copies of one record that different people labelled, joined into one."""
