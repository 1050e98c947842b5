"""Arrays in, a certified result out."""
