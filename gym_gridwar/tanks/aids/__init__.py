"""What a learner may use beyond its sensors. Exported robots have a Java port of each module."""
