-- The estimate to report, for every run
SELECT r.run_id, r.metric, r.value, r.low, r.high
FROM run_results r JOIN run_details d ON d.run_id = r.run_id AND d.metric = r.metric
ORDER BY r.run_id;

-- The five best trials of the last run's final search (their scores are optimistic)
SELECT model, params, strategy, scorer, size, inner_score
FROM trial_results
WHERE run_id = (SELECT max(run_id) FROM trial_results)
  AND outer_fold IS NULL AND failure IS NULL
ORDER BY CASE WHEN metric IN ('auc', 'balanced_accuracy', 'macro_f1', 'r2', 'concordance')
              THEN -inner_score ELSE inner_score END
LIMIT 5;

-- How often each model won an outer fold, and with how many features
SELECT run_id, model, count(*) AS folds, min(size) AS fewest, max(size) AS most
FROM trial_results
WHERE winner = 1 AND outer_fold IS NOT NULL
GROUP BY run_id, model
ORDER BY run_id, folds DESC;

-- The winners' inner scores beside the nested estimate of the same metric
SELECT t.run_id, t.metric, avg(t.inner_score) AS inner_score, r.value AS nested
FROM trial_results t JOIN run_results r ON r.run_id = t.run_id AND r.metric = t.metric
WHERE t.winner = 1 AND t.outer_fold IS NOT NULL
GROUP BY t.run_id, t.metric, r.value;

-- The penalties that were tried: params is JSON
SELECT run_id, model, params ->> 'lambda' AS lambda, count(*) AS trials, avg(inner_score) AS mean
FROM trial_results
WHERE params ->> 'lambda' IS NOT NULL
GROUP BY 1, 2, 3
ORDER BY run_id, model, mean;

-- Where the time went, and what failed
SELECT run_id, model, count(*) AS trials, count(failure) AS failed, sum(seconds) AS seconds
FROM trial_results
GROUP BY run_id, model
ORDER BY run_id, seconds DESC;

-- AUC by data set and target
SELECT d.data_path, d.target, d.run_id, r.value AS auc, r.low, r.high
FROM run_details d JOIN run_results r ON r.run_id = d.run_id
WHERE r.metric = 'auc'
ORDER BY d.data_path, d.data_hash, d.target, d.run_id;

-- External against nested AUC, for every cohort that a run was evaluated on
SELECT run_id, evaluation, simple, data_path, row_count,
       value AS external_auc, low, high, nested AS nested_auc, value - nested AS difference
FROM evaluation_results
WHERE metric = 'auc'
ORDER BY run_id, evaluation;

-- Held-out predictions by site, or any column given to --by or --group
SELECT run_id, column_name, level, actual_label, predicted_label, count(*) AS predictions,
       avg(actual_value) AS actual_value, avg(predicted_value) AS predicted_value
FROM subgroup_predictions
WHERE evaluation IS NULL
GROUP BY run_id, column_name, level, actual_label, predicted_label
ORDER BY run_id, column_name, level, actual_label, predicted_label;

-- How often each feature (a gene, say) was chosen for the last run's simple model
SELECT feature, folds, frequency, in_model, importance
FROM feature_results
WHERE run_id = (SELECT max(run_id) FROM run_results) AND simple = 1
ORDER BY folds DESC, coalesce(importance, 0) DESC, feature
LIMIT 50;

-- Calibration of the last run, by class and by quintile of the held-out probability
SELECT label, quintile, count(*) AS predictions,
       avg(probability) AS predicted, avg(observed) AS observed
FROM (
    SELECT label, probability, observed,
           ntile(5) OVER (PARTITION BY label ORDER BY probability) AS quintile
    FROM class_results
    WHERE run_id = (SELECT max(run_id) FROM run_results)
) ranked
GROUP BY label, quintile
ORDER BY label, quintile;

-- Which parameter values did best: the last run's searches in which each was its model's best
SELECT model, parameter, value, count(*) AS searches, avg(inner_score) AS inner_score
FROM (
    SELECT model, parameter, value, inner_score, row_number() OVER (
        PARTITION BY outer_repeat, outer_fold, model, parameter ORDER BY inner_loss, trial
    ) AS place
    FROM parameter_results
    WHERE run_id = (SELECT max(run_id) FROM run_results)
) ranked
WHERE place = 1
GROUP BY model, parameter, value
ORDER BY model, parameter, searches DESC;
