"""Letters about a patient's worklist items, from templates that a site can edit."""
