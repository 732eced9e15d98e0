"""Linear models with the default priors of Rouder, Morey, Speckman and Province (2012).

Each term's effects are normal with variance g times the error variance, and g has a prior from `priors`.
Fixed factors take orthonormal sum-to-zero contrasts, and random ones indicators. Covariates share one g, with
covariance g (X'X/N)^-1. Given every g the marginal likelihood has a closed form; the work is to integrate over them.
"""
