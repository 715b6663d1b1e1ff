-- Format 1 let a lead leave the user out of steer_sources, and did not record who had. The list has the user first.
UPDATE teams SET steer_sources = rtrim('user,' || steer_sources, ',') WHERE closed_at = 0 AND steer_sources NOT LIKE 'user%';
