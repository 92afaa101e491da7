// Reads a list of simulations as JSON, and prints iam-simulate's answer to each.
import { readFileSync } from 'node:fs'
import { runSimulation } from '@cloud-copilot/iam-simulate'

const answers = []
for (const simulation of JSON.parse(readFileSync(0, 'utf8'))) {
  const response = await runSimulation(simulation, {})
  answers.push(response.overallResult ?? JSON.stringify(response.errors))
}
console.log(JSON.stringify(answers))
