"""A learner with nothing to tune, which relates each past concept to the present one.

After each batch it takes six steps on the rows that it remembers:

1. Describe the rows: words and latent components, or scaled numbers and Fourier features
   (``features``).
2. Cut the past into segments of one concept each, where a Bayesian regression finds two concepts
   likelier than one (``segments``), and report the clear cuts (``changes``).
3. Give each segment coordinates: how much of each of a few shared classifiers its concept holds.
4. Fit one SVM to all segments at once, each as its mixture of those classifiers (``joint_svm``).
5. Forecast the next batch's coordinates in two ways, and let recent errors weight the forecasts
   (``vote``).
6. On numbers and tables, let two forests and the nearest rows vote too (``local``).

``design`` has the constants, and ``estimator`` runs the steps and chooses the rows to remember.
The chapter "A learner with nothing to tune" works through an example.
"""

from driftlib.learners.drift_classifier.changes import Change
from driftlib.learners.drift_classifier.estimator import DriftClassifier
