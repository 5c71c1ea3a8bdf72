"""Child processes that inherit the compiled kernels, so that hundreds of them start in moments."""

import multiprocessing

import cv2
import pytest

FORK = multiprocessing.get_context("fork")
forks = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(autouse=True)
def no_worker_threads():
    """A child would inherit OpenCV's locks without the threads that hold them."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    yield
    cv2.setNumThreads(before)
