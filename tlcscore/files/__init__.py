"""Tables in and out, atomic writing and the model format. No statistics."""
