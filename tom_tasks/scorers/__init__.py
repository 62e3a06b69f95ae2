"""The arithmetic of scores, which knows no benchmark."""
