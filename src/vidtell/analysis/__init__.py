"""Turns a decoded file into the stages of a Timeline."""
