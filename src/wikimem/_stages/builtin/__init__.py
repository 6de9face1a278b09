"""The stages with no model. They are frozen: they learn no more phrases."""
