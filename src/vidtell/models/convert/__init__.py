"""Turns published safetensors weights into quantised runtime models, without torch."""
