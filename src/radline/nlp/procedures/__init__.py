"""What was done to the patient: samples that a pathologist read, and what surgeons took out."""
