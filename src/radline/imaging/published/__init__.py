"""Image-text models that others published, asked in QRad's way with no training."""
