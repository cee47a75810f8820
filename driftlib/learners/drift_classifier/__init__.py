"""A learner with nothing to tune, which relates each past concept to the present one.

It learns in six steps. The first five use the rows that it remembers.

1. Describe the rows: words and latent components, or scaled numbers and Fourier features
   (``features``).
2. Cut the past into segments of one concept each, where a Bayesian regression finds two concepts
   likelier than one (``segments``), and report the clear cuts (``changes``).
3. Give each segment coordinates: how much of each of a few shared classifiers its concept holds.
4. Fit one SVM to all segments at once, each as its mixture of those classifiers, and forecast
   the next batch's mixture (``joint_svm``).
5. On numbers and tables, grow two forests, and keep the rows for a vote of neighbours (``local``).
6. Teach the new rows to a regression that has seen all earlier ones (``long_memory``).

Recent errors set the shares in which these voters answer (``blend``). ``steps`` runs the steps,
``schedule`` says when all six are due, and ``amending`` takes them again after a correction.
``remembered`` chooses the rows to keep, and ``design`` has the constants.
The chapter "A learner with nothing to tune" works through an example.
"""

from driftlib.learners.drift_classifier.changes import Change
from driftlib.learners.drift_classifier.estimator import DriftClassifier
