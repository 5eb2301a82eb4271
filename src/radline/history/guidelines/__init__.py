"""What published guidelines give for the findings. It is their arithmetic, and nobody's advice."""
