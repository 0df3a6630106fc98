"""The hidden-event HMM of Kolář, Liu and Shriberg (2009), and its knowledge sources."""
