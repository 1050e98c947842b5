"""Times adelie on a saved problem. It runs in an environment of its own, since adelie needs NumPy 1."""

import sys
import time

import numpy as np

if __name__ == "__main__":
    import adelie

    problem, tolerance, repeats = dict(np.load(sys.argv[1])), float(sys.argv[2]), int(sys.argv[3])
    X, y, starts, epsilons = np.asfortranarray(problem["X"]), problem["y"], problem["starts"], problem["epsilons"]
    times = []
    for _ in range(repeats):
        start = time.process_time()
        state = adelie.grpnet(
            X,
            adelie.glm.gaussian(y),
            groups=starts,
            penalty=np.ones(len(starts)),
            lmda_path=epsilons,
            tol=tolerance,
            max_iters=10**8,
            early_exit=False,
            progress_bar=False,
            n_threads=1,
        )
        times.append(time.process_time() - start)
    np.savez(sys.argv[4], seconds=min(times), coefs=state.betas.toarray())
