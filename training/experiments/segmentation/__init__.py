"""The experiments of Kolář, Liu and Shriberg (2009), genre by genre."""
