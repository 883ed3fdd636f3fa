"""The basic actions of Hong and Cho's Table 1, compiled. They read the observation alone."""
