document.body.dataset.stamp = 'stamped';
