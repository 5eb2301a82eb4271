"""QRad: a chest X-ray report as a plan of questions and their answers."""
