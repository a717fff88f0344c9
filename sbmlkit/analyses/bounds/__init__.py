"""`bounds`: profile-likelihood intervals."""
