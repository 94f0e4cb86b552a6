"""Sentences, words and text files."""
