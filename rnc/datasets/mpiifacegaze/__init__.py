"""MPIIFaceGaze: gaze direction from a normalised picture of the face."""
