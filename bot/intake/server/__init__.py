"""`tftriage serve`: a delivery is stored, turned into jobs, and the jobs are leased by any replica's workers."""
